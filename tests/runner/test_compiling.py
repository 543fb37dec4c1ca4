import numba

from twinexp.runner import compiling


def test_compilation_is_logged_only_on_cache_miss(project, monkeypatch, capsys):
    project.run_experiment()
    uncached_function = numba.njit(lambda: 1)
    warm_up_route = compiling.warm_up_route

    def warm_up_with_uncached_function(route):
        uncached_function()
        warm_up_route(route)

    monkeypatch.setattr(compiling, "warm_up_route", warm_up_with_uncached_function)
    for expected_count in (1, 0):
        capsys.readouterr()
        project.run_experiment(fresh=True)
        captured = capsys.readouterr()
        assert captured.err.count("Compiling") == expected_count
        assert "a: 48 rows" in captured.err
        assert captured.out == ""
