"""Compiled dense linear algebra, and the JIT infrastructure that compiles and caches it."""
