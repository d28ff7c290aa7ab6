package data

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"beliefscope/internal/home"
)

const sumDigits = 12

// Address names the whole recording for a later program, as FOLDER#CHECKSUM.
// [Open] gives that very recording back, from its folder or from any of the
// same name that it looks in, and never another that has taken its place.
func (r *Recording) Address() string { return absolute(r.store.dir) + "#" + r.store.sum() }

func (s *store) sum() string {
	text, _ := json.Marshal(s.catalog.unversioned()) // it was read from JSON
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:sumDigits/2])
}

func cutAddress(address string) (path, sum string, ok bool) {
	at := strings.LastIndex(address, "#")
	if at < 1 || len(address)-at-1 != sumDigits || exists(address) {
		return "", "", false
	}
	_, err := hex.DecodeString(address[at+1:])
	return address[:at], address[at+1:], err == nil
}

func openAddress(path, sum string) (*Recording, error) {
	// A saved notebook names the cache folder by its variable.
	if rest, ok := strings.CutPrefix(path, "$"+home.Variable+"/"); ok {
		if cached, err := home.Dir(rest); err == nil {
			path = cached
		}
	}
	for _, dir := range append([]string{path}, named(filepath.Base(path), searchPath())...) {
		if r, err := openFolder(dir, nil); err == nil && r.store.sum() == sum {
			return r, nil
		}
	}
	return nil, notFound{fmt.Errorf("the recording %s has changed or moved, or is not on this machine: run the cell that showed it again", path)}
}
