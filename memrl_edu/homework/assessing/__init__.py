"""From the files of one student to a result: finding the answers, testing them, and naming any doubt."""
