package data

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
)

// Check reads all of a recording, and returns an error that names every file
// which is missing or damaged. If the files are whole, it also verifies each
// value's type, that states and prompts belong to rows, and that every state
// is finite. A partial recording is not an error.
func Check(ctx context.Context, nameOrPath string) error {
	dir, _, err := locate(nameOrPath)
	if err != nil {
		return err
	}
	c, err := loadCatalog(dir)
	if err != nil {
		return err
	}
	var problems []error
	for _, f := range c.files() {
		if err := ctx.Err(); err != nil {
			return err
		}
		hash := sha256.New()
		err := f.copyTo(hash, dir)
		if err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != f.SHA256 {
			err = f.wrongChecksum(dir)
		}
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	r, err := Open(dir)
	if err != nil {
		return err
	}
	ids := make([][]int, len(c.Pieces))
	for row, stored := range r.store.rows {
		if _, err := r.Values(row); err != nil {
			return err
		}
		ids[stored.piece] = append(ids[stored.piece], stored.id)
	}
	for i, p := range r.store.catalog.Pieces {
		if err := ctx.Err(); err != nil {
			return err
		}
		problems = append(problems, checkPromptsFile(dir, p.Prompts, ids[i]))
		for _, read := range c.Reads {
			if f, ok := p.States[read.Name]; ok {
				problems = append(problems, checkStatesFile(dir, f, read, c.StateType, ids[i]))
			}
		}
	}
	return errors.Join(problems...)
}

func checkPromptsFile(dir string, f file, ids []int) error {
	prompts, err := loadPrompts(dir, f, len(ids))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := prompts[id].decode(String); err != nil {
			return f.damaged(dir, "id %d: %v", id, err)
		}
		delete(prompts, id)
	}
	if len(prompts) > 0 {
		return f.damaged(dir, "id %d is not a row of this piece", sortedKeys(prompts)[0])
	}
	return nil
}

func checkStatesFile(dir string, f file, read Read, stateType string, ids []int) error {
	states, err := openStates(dir, f, read, stateType)
	if err != nil {
		return err
	}
	vector := make([]float32, read.Width)
	strangers := len(states.place)
	for _, id := range ids {
		place, ok := states.place[id]
		if !ok {
			continue
		}
		strangers--
		for position, layer := range read.Layers {
			states.decode(vector, position, place)
			if j := firstNotFinite(vector); j >= 0 {
				return f.damaged(dir, "id %d, layer %d, column %d: the state is %v", id, layer, j, vector[j])
			}
		}
	}
	if strangers > 0 {
		return f.damaged(dir, "%d of its ids are not rows of this piece", strangers)
	}
	return nil
}
