"""Runs tests side by side, and records each result at once so that a run can be resumed."""

import json
import tempfile
import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event

from .model import DEFAULT_TIER, Result, Test, Verdict
from .process import CrashError, Sandbox, TimeLimitError


@dataclass(frozen=True)
class Campaign:
    output: Path
    jobs: int
    seconds: float | None  # replaces each test's own time limit
    interrupted: Event = field(default_factory=Event)

    @property
    def journal(self) -> Path:
        return self.output / "results.jsonl"

    def log(self, name: str, tier: str) -> Path:
        return self.output / tier / f"{name}.log"

    def recorded(self) -> dict[tuple[str, str], Result]:
        lines = self.journal.read_text().splitlines() if self.journal.exists() else []
        rows = map(json.loads, lines)
        results = (Result(**row | {"verdict": Verdict(row["verdict"])}) for row in rows)
        return {(result.name, result.tier): result for result in results}

    def run(
        self, tests: list[Test], tiers: list[str], resume: bool
    ) -> Generator[Result, None, None]:
        """Yields every result, starting with those of an earlier run if resuming."""
        earlier = self.recorded() if resume else {}
        wanted = [(test, tier) for tier in tiers for test in tests]
        yield from (
            earlier[test.name, tier] for test, tier in wanted if (test.name, tier) in earlier
        )

        self.output.mkdir(parents=True, exist_ok=True)
        pool = ThreadPoolExecutor(self.jobs)
        try:
            futures = [
                pool.submit(self.run_one, test, tier)
                for test, tier in wanted
                if (test.name, tier) not in earlier
            ]
            with self.journal.open("a" if resume else "w") as journal:
                for future in as_completed(futures):
                    print(json.dumps(asdict(future.result())), file=journal, flush=True)
                    yield future.result()
        finally:
            self.interrupted.set()
            pool.shutdown(cancel_futures=True)

    def run_one(self, test: Test, tier: str) -> Result:
        log = self.log(test.name, tier)
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")
        variables = {} if tier == DEFAULT_TIER else {"GANTRY_TIER": tier}
        start = time.monotonic()
        deadline = start + (self.seconds or test.seconds)
        with tempfile.TemporaryDirectory(prefix="conformance-") as folder:
            try:
                verdict = test.run(
                    Sandbox(Path(folder), log, variables, deadline, self.interrupted)
                )
            except CrashError:
                verdict = Verdict.CRASH
            except TimeLimitError:
                verdict = Verdict.TIMEOUT
        return Result(test.name, tier, verdict, round(time.monotonic() - start, 3))
