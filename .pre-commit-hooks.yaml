- id: opmatrix-doxygen
  name: Type comments agree with the support matrix
  description: Fails when a "Data types supported" phrase or a table of types has drifted.
  entry: opmatrix doxygen --check --quiet --allow-empty
  language: python
  files: &sources (?i)\.([ch](pp|xx|\+\+)?|hh|cc|inl|[it]pp|clh?|cuh?|hip|dox)$
  require_serial: true

- id: opmatrix-doxygen-write
  name: Correct type comments from the support matrix
  description: Rewrites the phrases and tables that have drifted.
  entry: opmatrix doxygen --write --quiet --allow-empty
  language: python
  files: *sources
  require_serial: true
