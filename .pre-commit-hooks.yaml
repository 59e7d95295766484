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

# These three run on every commit, since a matrix may include any file.
- id: opmatrix-lint
  name: The support matrix has no mistakes or dead rules
  description: Name your matrix in `args`, unless it is support_matrix.yaml.
  entry: opmatrix lint
  args: [support_matrix.yaml]
  language: python
  always_run: true
  pass_filenames: false

- id: opmatrix-generate
  name: Generated code agrees with the support matrix
  description: Its `args` are those that you gave `opmatrix generate`.
  entry: opmatrix generate --check
  language: python
  always_run: true
  pass_filenames: false

- id: opmatrix-drift
  name: Nothing has drifted from the support matrix
  description: Runs the checks of opmatrix.toml or [tool.opmatrix], or those named in `args`.
  entry: opmatrix drift
  language: python
  always_run: true
  pass_filenames: false
