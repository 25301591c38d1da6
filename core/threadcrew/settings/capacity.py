"""How much a conversation's workspace holds."""

from pydantic import Field

from threadcrew.values import Value


class Capacity(Value):
    file_mb: int = Field(default=25, ge=1, le=500, description="Redis takes no larger value.")
    total_mb: int = Field(default=200, ge=1, le=4096)
    stored_mb: int | None = Field(default=None, ge=1, description="With all earlier versions.")

    @property
    def file_bytes(self) -> int:
        return self.file_mb * 2**20

    @property
    def total_bytes(self) -> int:
        return self.total_mb * 2**20

    @property
    def stored_bytes(self) -> int:
        return (self.stored_mb or 5 * self.total_mb) * 2**20
