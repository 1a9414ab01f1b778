language: rust
# OSS-Fuzz needs all three of these filled in.
homepage: ""
main_repo: ""
primary_contact: ""
sanitizers:
  - address
fuzzing_engines:
  - libfuzzer
