import logging
import logging.handlers
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from twinexp.errors import InputError
from twinexp.runner.messages import log_notice, log_to_stderr, logger


def get_logger_settings():
    return logger.level, logger.propagate, list(logger.handlers)


@pytest.fixture
def root_records():
    """The records that a handler on the root logger receives."""
    handler = logging.handlers.BufferingHandler(capacity=100)
    logging.root.addHandler(handler)
    yield handler.buffer
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(("quiet", "expected"), [(False, "[b]info\nwarning\nnotice\n"), (True, "notice\n")])
def test_quiet_hides_all_messages_except_notices(capsys, quiet, expected):
    with log_to_stderr(quiet):
        logger.info("[b]info")
        logger.warning("warning")
        log_notice("notice")
    assert capsys.readouterr() == ("", expected)


@pytest.mark.parametrize(("root_level", "expected"), [(logging.WARNING, []), (logging.INFO, ["message"])])
def test_root_handler_receives_messages_only_if_info_is_enabled(caplog, root_records, root_level, expected):
    caplog.set_level(root_level)
    with log_to_stderr(quiet=True):
        logger.info("message")
    assert [record.getMessage() for record in root_records] == expected


def test_failed_run_restores_logger_settings(project):
    expected = get_logger_settings()
    with pytest.raises(InputError, match="`jobs` must be an integer of at least 1, got 0"):
        project.run_experiment(jobs=0)
    assert get_logger_settings() == expected


def test_overlapping_runs_print_each_message_once(capsys):
    expected = get_logger_settings()
    second_started = threading.Event()
    first_finished = threading.Event()

    def log_from_second_run():
        with log_to_stderr():
            second_started.set()
            first_finished.wait(timeout=30)
            logger.info("second")

    with ThreadPoolExecutor(1) as thread_pool:
        with log_to_stderr():
            future = thread_pool.submit(log_from_second_run)
            second_started.wait(timeout=30)
            logger.info("first")
        first_finished.set()
        future.result()
    assert capsys.readouterr().err == "first\nsecond\n"
    assert get_logger_settings() == expected
