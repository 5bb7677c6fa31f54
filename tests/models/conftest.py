from tests.workflow import cli, in_own_folder, people, spec  # noqa: F401
