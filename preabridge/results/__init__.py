"""A study's stored results, and the answers that they give. It knows no engine, mechanism or figure."""
