"""Who may lift or excuse a finding, and the record of it."""
