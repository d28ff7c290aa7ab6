package cache

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// shapesNoResult lists what a cached computation may import, with all that that
// imports, without its code being in the key.
var shapesNoResult = []string{
	"beliefscope/analysis/chart", "beliefscope/internal/sheet", "beliefscope/internal/suggest", // show results
	"beliefscope/internal/home", "beliefscope/internal/lock", "beliefscope/internal/output", "beliefscope/internal/table", "beliefscope/internal/textfile", // save and load
	"github.com/edsrzf/mmap-go", "github.com/gofrs/flock", "github.com/google/renameio/v2",
	"golang.org/x/sync/errgroup", "golang.org/x/sys/cpu",
}

type listedPackage struct {
	ImportPath, Dir                              string
	Standard                                     bool
	Module                                       struct{ Path string }
	Imports, GoFiles, SFiles, HFiles, EmbedFiles []string
}

func (p listedPackage) code(t *testing.T) (code string) {
	for _, name := range p.GoFiles {
		text, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		code += string(text)
	}
	return code
}

func TestTheKeyCoversAllThatACachedResultImports(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,Standard,Module,Imports,GoFiles,SFiles,HFiles,EmbedFiles", "beliefscope/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string]listedPackage{}
	var users, deriving []string // of the cache, and of cache.Offered
	for decoder := json.NewDecoder(strings.NewReader(string(out))); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if packages[p.ImportPath] = p; p.Module.Path != "beliefscope" || !strings.Contains(p.code(t), "cache.Do(") {
			continue
		}
		if strings.Contains(p.code(t), "cache.Offered()") {
			deriving = append(deriving, p.ImportPath)
		} else {
			users = append(users, p.ImportPath)
		}
	}
	if len(users) == 0 || len(deriving) == 0 {
		t.Fatalf("the cache is used by %v and %v", users, deriving)
	}
	used := map[string]bool{}
	walk := func(queue []string, how, example string) {
		registers, names := regexp.MustCompile(`func init\(\) \{ (?:cache\.)?(?:`+how+`)\("(\w+)", \w+\) \}`), map[string]bool{}
		for i := 0; i < len(queue); i++ {
			p := packages[queue[i]]
			if p.Module.Path != "beliefscope" {
				if used[p.Module.Path] = true; !slices.Contains(modules, p.Module.Path) {
					t.Errorf("a cached result imports %s: add its module to modules, or the package to shapesNoResult", p.ImportPath)
				}
				continue
			}
			if match := registers.FindStringSubmatch(p.code(t)); match == nil || names[match[1]] {
				t.Errorf("a cached result imports %s: give it a file like %s, with a name of its own", p.ImportPath, example)
			} else {
				names[match[1]] = true
			}
			for _, name := range slices.Concat(p.GoFiles, p.SFiles, p.HFiles) {
				if len(p.EmbedFiles) > 0 && !slices.Contains(p.EmbedFiles, name) {
					t.Errorf("%s does not embed %s", p.ImportPath, name)
				}
			}
			for _, path := range p.Imports {
				if !packages[path].Standard && !slices.Contains(shapesNoResult, p.ImportPath) && !slices.Contains(shapesNoResult, path) && !slices.Contains(queue, path) {
					queue = append(queue, path)
				}
			}
		}
	}
	walk(users, "DependOn", "data/source.go")
	// A cached figure holds descriptions of charts, though nothing that is drawn from them.
	walk(append(deriving, "beliefscope/analysis/chart"), "DependOn|Offer", "analysis/belief/source.go")
	// One that only some programs link would give those programs keys of their own.
	for _, module := range modules {
		if !used[module] {
			t.Errorf("no cached result imports %s: take it out of modules", module)
		}
	}
}
