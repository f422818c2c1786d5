"""The columns of grades.csv, around the one that each question has."""

STUDENT, SCORE, MAX_SCORE, STATUS = LEADING = ("student", "score", "max_score", "status")
ADJUSTMENT, COMMENT = "adjustment", "comment"
VERSION = "sheet_version"  # tells which version of the sheet a saved row came from
STATUS_NOTE = "status_note"  # keeps what the instructor types into `status`
FIXED = (*LEADING, ADJUSTMENT, COMMENT, VERSION)

AWAITING = "awaiting a mark"
