"""Has Inspect AI send prompts to the mock, and look for a marker in each answer.

Usage: inspect_task.py URL SAMPLES CONCURRENCY
"""

import importlib
import os
import sys


def evaluate(url: str, samples: int, concurrency: int) -> bool:
    # Imported by name, so that the scripts type-check without Inspect installed.
    inspect_ai = importlib.import_module("inspect_ai")
    dataset = importlib.import_module("inspect_ai.dataset")
    scorer = importlib.import_module("inspect_ai.scorer")

    task = inspect_ai.Task(
        dataset=[dataset.Sample(input=f"Summarise filing {n}.", target="SECRET") for n in range(samples)],
        scorer=scorer.includes(),
    )
    os.environ["MOCK_API_KEY"] = os.environ["OPENAI_API_KEY"]
    (log,) = inspect_ai.eval(
        task,
        model="openai-api/mock/mock",
        model_base_url=url,
        max_connections=concurrency,
        display="none",
        log_realtime=False,  # only its live viewer needs that
    )
    if log.error:
        print(log.error.message, file=sys.stderr)
    return bool(log.status == "success")


if __name__ == "__main__":
    sys.exit(not evaluate(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
