// Package home locates the folder that holds private environments and caches.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

// Holds reports whether an absolute path is inside the cache folder.
func Holds(path string) bool {
	root, err := Dir()
	return err == nil && strings.HasPrefix(path, root+string(filepath.Separator))
}

// DataVariable lists the folders in which recordings are found by name.
const DataVariable = "BELIEFSCOPE_DATA"

// LabVariable tells cells the folder of the lab that they run in.
const LabVariable = "BELIEFSCOPE_LAB"
