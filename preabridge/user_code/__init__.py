"""What users' own models and mechanisms share: finding their code, and telling when it has changed."""
