package main

import "embed"

// embedded is what cells need when there is no checkout: sources, recordings, notebooks and the manual.
//
// The notebooks are named, because users of a checkout keep their own files
// beside them, and one that is huge or oddly named would stop the build.
//
//go:embed go.mod go.sum LICENSE CITATION.cff README.md docs analysis app data games internal kernelext recorder
//go:embed notebooks/start.ipynb notebooks/explore.ipynb notebooks/study.ipynb notebooks/where-does-the-link-break.ipynb notebooks/papers/*.ipynb notebooks/course/*.ipynb
var embedded embed.FS
