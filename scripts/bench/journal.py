"""Prints the trials per second of Optuna's journal storage for an objective that does nothing."""

import multiprocessing
import sys
import time

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

TRIALS = 1000  # Optuna slows as a study grows, so a small one favours it
JOURNAL, PROCESSES = sys.argv[1], int(sys.argv[2])


def study() -> optuna.Study:
    storage = JournalStorage(JournalFileBackend(JOURNAL))
    return optuna.create_study(
        study_name="tiny", storage=storage, sampler=optuna.samplers.RandomSampler(), load_if_exists=True
    )


def work() -> None:
    own = study()
    ready.wait()
    own.optimize(lambda _: 0.0, n_trials=TRIALS // PROCESSES)
    ready.wait()


optuna.logging.set_verbosity(optuna.logging.ERROR)
study()
context = multiprocessing.get_context("fork")
ready = context.Barrier(PROCESSES + 1, timeout=120)
for _ in range(PROCESSES):
    context.Process(target=work).start()
ready.wait()
start = time.perf_counter()
ready.wait()
seconds = time.perf_counter() - start
print(len(study().trials) / seconds)
