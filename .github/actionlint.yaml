paths:
  # `dist generate` writes this file, so the style of its shell code is not ours to change.
  .github/workflows/release.yml:
    ignore: ["SC[0-9]+:(info|style)"]
