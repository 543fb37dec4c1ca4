"""Result files, model files, their checksums and migrations, and the atomic write."""
