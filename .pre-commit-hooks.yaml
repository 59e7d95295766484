- id: opmatrix-doxygen
  name: Type comments agree with the support matrix
  description: Fails when a "Data types supported" phrase or a table of types has drifted.
  entry: opmatrix doxygen --check --quiet
  language: python
  files: &sources \.(h|hh|hpp|hxx|cl)$
  require_serial: true

- id: opmatrix-doxygen-write
  name: Correct type comments from the support matrix
  description: Rewrites the phrases and tables that have drifted.
  entry: opmatrix doxygen --write --quiet
  language: python
  files: *sources
  require_serial: true
