package trained

import (
	"strings"

	"beliefscope/recorder/internal/backend"
)

func init() {
	backend.Unpack = func(name, game string) (folder, adapter string, err error) {
		switch {
		case !strings.HasPrefix(name, Prefix):
			return "", "", nil
		case game == "":
			return "", "", backend.Refusef("a trained player knows one game, and this is not a study of one: give a language model")
		}
		return Folder(name, game)
	}
}
