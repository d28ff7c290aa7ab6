package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/textfile"
)

// smallFiles are fetched in this order where a repository has them. Those that
// make a cached folder count as complete come last, so an interrupted download
// never looks finished.
var smallFiles = []string{
	"generation_config.json", "chat_template.jinja", "chat_template.json", "special_tokens_map.json",
	"added_tokens.json", tokenizerSettings, "merges.txt", "vocab.json", "tokenizer.model", "tokenizer.json",
}

const tokenizerSettings = "tokenizer_config.json"

// absentFolder is where Python's cache notes, by an empty file, what a commit does not have.
const absentFolder = ".no_exist"

const indexSuffix = ".index.json"

func (o Options) configFile() string {
	if o.Adapter {
		return "adapter_config.json"
	}
	return "config.json"
}

// weightFile picks the weights, or their index, among the files that exist.
func (o Options) weightFile(exists func(string) bool) (string, error) {
	safe := []string{"model.safetensors", "model.safetensors" + indexSuffix}
	pickled := []string{"pytorch_model.bin", "pytorch_model.bin" + indexSuffix}
	if o.Adapter {
		safe, pickled = []string{"adapter_model.safetensors"}, []string{"adapter_model.bin"}
	}
	if i := slices.IndexFunc(safe, exists); i >= 0 {
		return safe[i], nil
	}
	i := slices.IndexFunc(pickled, exists)
	if i < 0 {
		return "", fmt.Errorf("no weights (%s): give a checkpoint as Transformers saves it", strings.Join(safe, " or "))
	}
	if !o.Pickle {
		return "", fmt.Errorf("the weights are pickled (%s), and loading a pickle can run code: convert them to safetensors, or allow pickles in the transformers back end", pickled[i])
	}
	return pickled[i], nil
}

// ReadJSON reads one of a model's files of settings.
func ReadJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(textfile.Decode(text), value); err != nil {
		return fmt.Errorf("%s is damaged (%w): mend it or fetch it again", path, err)
	}
	return nil
}

// Index is the list of a checkpoint's shards. [Fetch] checks that each is in the model's folder.
type Index struct {
	// WeightMap names the file of each tensor.
	WeightMap map[string]string `json:"weight_map"`
}

// shards lists the files that a weight index in dir points to.
func shards(dir, weights string) ([]string, error) {
	if !strings.HasSuffix(weights, indexSuffix) {
		return nil, nil
	}
	var index Index
	if err := ReadJSON(filepath.Join(dir, weights), &index); err != nil {
		return nil, err
	}
	files := slices.Compact(slices.Sorted(maps.Values(index.WeightMap)))
	if len(files) == 0 {
		return nil, errors.New(weights + " names no weights: fetch it again")
	}
	for _, file := range files {
		if !filepath.IsLocal(file) {
			return nil, fmt.Errorf("%s points to %q, outside the model's folder", weights, file)
		}
		if strings.Contains(weights, ".safetensors") && !strings.HasSuffix(file, ".safetensors") {
			return nil, fmt.Errorf("%s points to %q, which is not a safetensors file", weights, file)
		}
	}
	return files, nil
}

func existsIn(dir string) func(string) bool {
	return func(file string) bool { return present(filepath.Join(dir, file)) }
}

// checkFolder says what a folder lacks.
func (o Options) checkFolder(dir string) error {
	exists := existsIn(dir)
	if !exists(o.configFile()) {
		return o.noConfig(exists)
	}
	if o.NoWeights {
		return nil
	}
	weights, err := o.weightFile(exists)
	if err != nil {
		return err
	}
	files, err := shards(dir, weights)
	for _, file := range files {
		if !exists(file) {
			return fmt.Errorf("%s is missing, though %s lists it: copy the whole checkpoint", file, weights)
		}
	}
	return err
}

func (o Options) noConfig(exists func(string) bool) error {
	if !o.Adapter && exists("adapter_config.json") {
		return errors.New("this is an adapter: give its base model as the model, and this as the adapter")
	}
	return fmt.Errorf("no %s: give a folder or repository that save_pretrained wrote", o.configFile())
}

// hasExtras reports whether a cached folder has what Python fetches apart from
// the weights, and so may have left out.
func (o Options) hasExtras(dir string) bool {
	exists := existsIn(dir)
	if o.Adapter {
		return exists(tokenizerSettings) || exists(filepath.Join("..", "..", absentFolder, filepath.Base(dir), tokenizerSettings))
	}
	if o.Code {
		config, _ := os.ReadFile(filepath.Join(dir, o.configFile())) // checkFolder found it
		code, _ := filepath.Glob(filepath.Join(dir, "*.py"))
		if len(code) == 0 && bytes.Contains(config, []byte(`"auto_map"`)) {
			return false
		}
	}
	return exists("tokenizer.json") || exists("tokenizer.model")
}
