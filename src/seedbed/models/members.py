"""The keys of a model that is a weighted mean of variants of itself."""

from statistics import median
from typing import Any, ClassVar, NotRequired, Self, TypedDict

from pydantic import Field, PositiveInt, ValidationError, model_validator

from seedbed.errors import InputError
from seedbed.protocols.model import Model


class MemberRecord(TypedDict):
    """What validation rows selected for one member in one fit."""

    member: int
    """Its index in `members`."""
    weight: float
    stop_fraction: float
    residual_correction: NotRequired[float]
    """The weight of a network's correction, in the first record of a fit."""


class Averaging(Model):
    """Keys of the kinds `network` and `boosting`, which can average several fits."""

    common_member_keys: ClassVar[tuple[str, ...]] = ()
    """Keys that a member cannot change."""

    members: tuple[dict[str, Any], ...] = ()
    """Variants, each a few changed keys, whose predictions are averaged with weights from validation rows.

    A key that is swept, or set on top of this model, is left out of them.
    """
    min_rows: PositiveInt | None = None
    """In `members`: use the member only with at least this many training rows."""
    max_rows: PositiveInt | None = None
    """In `members`: use the member only with at most this many training rows."""
    member_weight: float | None = Field(None, ge=0)
    """In all `members` or in none: a fixed relative weight, in place of one from validation rows."""
    stop_fraction: float | None = Field(None, gt=0, le=1)
    """Stop after this fraction of the epochs or trees, in place of early stopping."""

    @model_validator(mode="after")
    def _validate_members(self) -> Self:
        for index, changes in enumerate(self.members):
            if fixed_keys := changes.keys() & {"members", "tune", *self.common_member_keys}:
                raise ValueError(f"members[{index}]: {min(fixed_keys)} must be the same for all members")
            try:
                self._apply_changes(changes)
            except ValidationError as error:
                first = error.errors()[0]
                path = "".join(f".{key}" for key in first["loc"][:1])
                message = first["msg"].removeprefix("Value error, ")
                raise ValueError(f"members[{index}]{path}: {message}") from None
        if self.members and (self.min_rows or self.max_rows or self.member_weight is not None):
            raise ValueError("min_rows, max_rows and member_weight belong in an entry of `members`")
        if len({changes.get("member_weight") is None for changes in self.members}) > 1:
            raise ValueError("members: `member_weight` must be set for all members or for none")
        return self

    def _apply_changes(self, changes: dict[str, Any]) -> Self:
        return type(self)(**self.model_dump(exclude={"members", "tune"}) | changes)

    def get_member_settings(self, row_count: int) -> dict[int, Self]:
        """The members that are fitted to `row_count` training rows, by their index."""
        members = {
            index: member
            for index, member in enumerate(map(self._apply_changes, self.members))
            if (member.min_rows or 0) <= row_count <= (member.max_rows or row_count)
            and member.member_weight != 0
        }
        if self.members and not members:
            raise InputError(
                f"members: none applies to {row_count:,} training rows; check min_rows and max_rows"
            )
        return members or {0: self}

    def has_fixed_weights(self) -> bool:
        return not self.members or self.members[0].get("member_weight") is not None

    def fix_members(self, fits: list[list[MemberRecord]]) -> Self:
        """Settings with the mean weights and median stopping points of `fits`, for a refit on all rows."""
        records: dict[int, list[MemberRecord]] = {}
        for record in (record for fit in fits for record in fit):
            records.setdefault(record["member"], []).append(record)
        stop_fractions = {
            index: median(each["stop_fraction"] for each in records[index]) for index in records
        }
        if not self.members:
            return self.model_copy(update={"stop_fraction": stop_fractions[0]})
        members = [
            changes
            | {"min_rows": None, "max_rows": None, "stop_fraction": stop_fractions.get(index)}
            | {"member_weight": sum(each["weight"] for each in records.get(index, ())) / len(fits)}
            for index, changes in enumerate(self.members)
        ]
        return self.model_copy(update={"members": tuple(members)})
