"""Finding the fits that a study's shards lack, and the jobs that compute them."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from seedbed import layout
from seedbed.execution.packing import Batch
from seedbed.execution.plan import BASE_MEMORY_MB, Job, Part, SerializedConfiguration, Source
from seedbed.execution.shards import Segment, ShardIndex, cover_repeats, get_shard_path
from seedbed.fingerprint import hash_code, hash_values
from seedbed.plugins import get_import_path
from seedbed.protocols.model import Model
from seedbed.protocols.resources import Resources
from seedbed.protocols.study_type import FitConfiguration
from seedbed.registry import is_builtin

_COMMON_CODE = ("seedbed.execution.fitting:run_fit", "seedbed.results.rows:convert_to_arrow")
_MINIMUM_FIT_SECONDS = 1e-4

type GroupKey = tuple[str | None, Resources]
"""The model's name if it is isolated, and the resources. Different groups share no job."""


class ConfigurationHasher:
    """`environment_hash` identifies the conda environment that jobs run in, if they run in one."""

    def __init__(self, environment_hash: str) -> None:
        self.environment_hash = environment_hash
        self.hash_code = cache(hash_code)

    def hash_configuration(self, configuration: FitConfiguration) -> str:
        return hash_values(
            configuration.spec.model_dump(mode="json"),
            self.hash_code(*list_code_paths(configuration)),
            self.environment_hash,
            self.hash_upstream(configuration),
        )

    def hash_upstream(self, configuration: FitConfiguration) -> list[str]:
        return [self.hash_configuration(each) for each in configuration.upstream]

    def serialize(self, configuration: FitConfiguration) -> SerializedConfiguration:
        paths = list_code_paths(configuration)
        code_hash = self.hash_code(*paths)
        return {
            "spec": configuration.spec.model_dump(mode="json"),
            "code_paths": paths,
            "upstream": self.hash_upstream(configuration),
            # A conda environment has library versions of its own.
            "code_hash": code_hash.partition("-")[0] if self.environment_hash else code_hash,
        }


def list_code_paths(configuration: FitConfiguration) -> list[str]:
    definitions = (configuration.fit, type(configuration.spec), *configuration.dependencies, *_COMMON_CODE)
    return [get_import_path(definition) for definition in definitions]


def _runs_user_model(configuration: FitConfiguration) -> bool:
    """Whether it is marked as isolated, or its model's kind comes from a plugin."""
    kinds = (
        each for each in configuration.dependencies if isinstance(each, type) and issubclass(each, Model)
    )
    return configuration.isolated or not all(map(is_builtin, kinds))


class StudyFits:
    """One study's configurations, and where each one's repeats are or will be stored."""

    def __init__(
        self,
        study: str,
        configurations: list[FitConfiguration],
        repeat_count: int,
        hasher: ConfigurationHasher,
    ) -> None:
        self.study = study
        self._hasher = hasher
        hashes = [hasher.hash_configuration(each) for each in configurations]
        self._labels = [(key, each.labels) for key, each in zip(hashes, configurations, strict=True)]
        self.configurations = dict(zip(hashes, configurations, strict=True))
        self.repeat_counts = {key: each.repeats or repeat_count for key, each in self.configurations.items()}
        self._upstream = {
            key: hasher.hash_upstream(each) for key, each in self.configurations.items() if each.upstream
        }
        self._segments: dict[str, list[Segment]] = defaultdict(list)
        """The planned segments, then the stored ones in order of precedence."""
        self.missing: dict[GroupKey, list[Batch]] = {}
        self.obsolete_shards: list[str] = []

    def list_hashes(self) -> list[str]:
        return [key for key, _ in self._labels]

    def find_missing(self, index: ShardIndex, refit: bool) -> None:
        """With `refit`, stored fits are not used, and the shards that hold nothing else become obsolete."""
        families: dict[tuple[GroupKey, str, range], dict[str, float]] = defaultdict(dict)
        for key, configuration in self.configurations.items():
            self._segments[key] = [] if refit else list(index.segments[key])
            model = str(configuration.labels.get("model")) if _runs_user_model(configuration) else None
            family = ((model, configuration.resources), configuration.family or key)
            for segment, repeats in cover_repeats(self.repeat_counts[key], self._segments[key]):
                if segment is None and not configuration.upstream:
                    families[*family, repeats][key] = max(configuration.seconds, _MINIMUM_FIT_SECONDS)
        for (group, _, repeats), seconds in families.items():
            self.missing.setdefault(group, []).append(Batch(seconds, repeats))

        self.obsolete_shards = [str(path) for path in index.damaged]
        if refit:
            segments = [segment for each in index.segments.values() for segment in each]
            kept = {s.path for s in segments if s.stop > self.repeat_counts.get(s.configuration, 0)}
            self.obsolete_shards += sorted({segment.path for segment in segments} - kept)

    def plan_job(
        self, group: GroupKey, batches: list[Batch], generation: int, list_inputs: Callable[[str], list[str]]
    ) -> Job:
        """`list_inputs` gives the files of a prepared data set."""
        model, resources = group
        ranges = [
            (self._list_batch_hashes(batch), batch.repeats.start, batch.repeats.stop) for batch in batches
        ]
        path = get_shard_path(self.study, generation, hash_values(ranges))
        for keys, start, stop in ranges:
            for key in keys:
                self._segments[key].insert(0, Segment(str(path), key, start, stop))
        configurations = {key: self.configurations[key] for keys, _, _ in ranges for key in keys}
        datasets = dict.fromkeys(each.dataset for each in configurations.values() if each.dataset)
        uses_kernels = any(each.uses_kernels for each in configurations.values())
        return Job(
            f"fit/{self.study}/{path.stem}",
            inputs={
                "data": [file for name in datasets for file in list_inputs(name)],
                "kernels": [str(layout.PROVENANCE / "compile" / "kernels.json")] if uses_kernels else [],
            },
            outputs={"shard": [str(path)]},
            params={
                "configurations": {key: self._hasher.serialize(each) for key, each in configurations.items()},
                "batches": ranges,
                "obsolete_shards": self.obsolete_shards,
            },
            description=f"fit {self.study}" + (f", model '{model}'" if model else ""),
            seconds=sum(batch.seconds for batch in batches),
            memory_mb=resources.mem_mb
            or BASE_MEMORY_MB + max(each.memory_mb for each in configurations.values()),
            threads=resources.threads,
            gpu=resources.gpu,
            fit_count=sum(len(keys) * (stop - start) for keys, start, stop in ranges),
        )

    def _list_batch_hashes(self, batch: Batch) -> list[str]:
        """Its configurations, then those that derive from them alone; `analyze` derives any others."""
        fitted = batch.configurations.keys()
        return [*fitted, *(key for key, upstream in self._upstream.items() if fitted >= set(upstream))]

    def _list_parts(self, key: str) -> list[Part]:
        parts: list[Part] = []
        for segment, repeats in cover_repeats(self.repeat_counts[key], self._segments[key]):
            path = segment.path if segment else None
            start = parts.pop()[1] if parts and parts[-1][0] == path else repeats.start
            parts.append((path, start, repeats.stop))
        return parts

    def list_sources(self) -> list[Source]:
        """Complete once every missing batch has a job."""
        sources: list[Source] = []
        for key, labels in self._labels:
            configuration = self.configurations[key]
            sources.append(
                {
                    "configuration": key,
                    "labels": {"study": self.study} | labels,
                    "parts": self._list_parts(key),
                    "fit": self._hasher.serialize(configuration) if configuration.upstream else None,
                }
            )
        return sources
