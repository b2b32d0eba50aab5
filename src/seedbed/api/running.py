"""Writing a study's file and running the study, as one step under the working directory's lock."""

from collections.abc import Callable

from seedbed.api.study_file import StudyFile, read_study_text
from seedbed.config.loading import load_config, read_directory_config
from seedbed.config.root import Config
from seedbed.console import print_text
from seedbed.errors import InputError
from seedbed.execution.locking import lock_working_directory
from seedbed.execution.running import start_workflow
from seedbed.files import write_text


def load_study_config(study_file: StudyFile) -> Config:
    """The validated config of this study alone. Errors name keys as the user's arguments do."""
    name, base = study_file.name, read_directory_config()
    try:
        return load_config(study_file.config, base | {"studies": {}, "claims": {}})
    except InputError as error:
        message = str(error).removeprefix(f"studies.{name}.").removeprefix(f"datasets.{name}.")
        raise InputError(message) from None


def write_and_run_study(prepare: Callable[[], StudyFile], cores: int | None = None) -> StudyFile:
    """Write the file that `prepare` returns, print its messages, and run its study.

    `prepare` validates the input and writes nothing, so that invalid input changes no file.
    """
    with start_workflow() as run_study:
        study_file = prepare()
        with lock_working_directory():
            # The file may have been written since `prepare` read it.
            if read_study_text(study_file.name) != study_file.previous_text:
                study_file = prepare()
            if study_file.text != study_file.previous_text:
                write_text(study_file.path, study_file.text)
            while study_file.cache_writers:  # each is released, because it may hold a large table
                study_file.cache_writers.pop()()
            for message in study_file.messages:
                print_text(message)
            run_study(study_file.name, study_file.path, cores)
    return study_file
