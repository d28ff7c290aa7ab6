// Package home locates the folder that holds private environments and caches.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Variable is the environment variable that moves the folder.
const Variable = "BELIEFSCOPE_HOME"

// Dir returns the absolute path of a place in the folder. It creates nothing.
func Dir(elem ...string) (string, error) {
	root := os.Getenv(Variable)
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder (%w): set %s to a folder you can write to", err, Variable)
		}
		root = filepath.Join(cache, "beliefscope")
	}
	return filepath.Abs(filepath.Join(append([]string{root}, elem...)...))
}
