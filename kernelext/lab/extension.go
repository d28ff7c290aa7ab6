package lab

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path/filepath"

	"beliefscope/internal/output"
)

//go:embed extension.js
var extension []byte

func extensionFiles(dataDir string) (script, manifest string) {
	dir := filepath.Join(dataDir, "labextensions", kernelName)
	return filepath.Join(dir, "static", "extension.js"), filepath.Join(dir, "package.json")
}

// writeExtension puts the script that answers clicks where JupyterLab looks for prebuilt extensions.
func writeExtension(dataDir string) error {
	script, manifest := extensionFiles(dataDir)
	if err := output.WriteFile(script, extension, 0o644); err != nil {
		return err
	}
	// A browser keeps an extension's files for a year, so the address changes with the content.
	sum := sha256.Sum256(extension)
	build := object{"load": fmt.Sprintf("static/extension.js?%x", sum[:6]), "extension": "./extension"}
	return saveJSON(manifest, object{
		"name": kernelName, "version": "1.0.0", "description": "Shows the episode of a point that is clicked",
		"jupyterlab": object{"extension": true, "_build": build},
	})
}
