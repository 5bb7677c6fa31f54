"""The tables of a report's parts, as attributes of `Result`."""

import pandas as pd

from declcv.report.model import Report
from declcv.study.search import Search


class PartTables:
    """Gives each table of `report.parts` by its name, such as `importance` or `subgroups`.

    The table of an analysis that the spec didn't ask for has its columns and no rows.
    """

    report: Report
    _search: Search

    def __getattr__(self, name: str) -> pd.DataFrame:
        """The DataFrame of this name from whichever part of the report has it, as for `result.importance`."""
        # While it is being copied or unpickled, the object has no report yet.
        for part in self.report.parts if "report" in vars(self) else ():
            if name in part.tables:
                return getattr(part, name)(self._search)
        # This raises the usual error, also one that came from within a property.
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        """The usual attributes and the names of the parts' tables, for completion in a notebook."""
        return [*super().__dir__(), *(name for part in self.report.parts for name in part.tables)]
