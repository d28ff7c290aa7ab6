package trained

import (
	"errors"
	"strings"

	"beliefscope/recorder/backend"
)

func init() {
	backend.Unpack = func(name, game string) (folder, adapter string, err error) {
		switch {
		case !strings.HasPrefix(name, Prefix):
			return "", "", nil
		case game == "":
			return "", "", backend.Refusef("a trained player knows one game, and this is not a study of one: give a language model")
		}
		if folder, adapter, err = Folder(name, game); errors.Is(err, ErrNotShipped) {
			err = backend.Refusal{Err: err}
		}
		return folder, adapter, err
	}
}
