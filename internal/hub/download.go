package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"beliefscope/internal/lock"
)

// download fetches the wanted files of a revision into the cache.
func (r *repository) download(ctx context.Context, revision string, opts Options) (Snapshot, error) {
	commit, files, err := r.list(ctx, revision)
	if err != nil {
		return Snapshot{}, err
	}
	listed := func(file string) bool { return slices.Contains(files, file) }
	if !listed(opts.configFile()) {
		return Snapshot{}, opts.noConfig(listed)
	}
	var wanted []string
	if opts.Code {
		wanted = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return !strings.HasSuffix(file, ".py") || !filepath.IsLocal(file)
		})
	}
	wanted = append(wanted, slices.DeleteFunc(slices.Clone(smallFiles), func(file string) bool { return !listed(file) })...)
	if opts.Adapter && !listed(tokenizerSettings) {
		if err := writeRef(r.path(absentFolder, commit, tokenizerSettings), ""); err != nil {
			return Snapshot{}, err
		}
	}
	wanted = append(wanted, opts.configFile())
	var weights string
	if !opts.NoWeights {
		if weights, err = opts.weightFile(listed); err != nil {
			return Snapshot{}, err
		}
		wanted = append(wanted, weights)
	}
	dir := r.path("snapshots", commit)
	if err := r.fetchFiles(ctx, commit, wanted); err != nil {
		return Snapshot{}, err
	}
	if wanted, err = shards(dir, weights); err != nil {
		return Snapshot{}, err
	}
	if err := r.fetchFiles(ctx, commit, wanted); err != nil {
		return Snapshot{}, err
	}
	if revision != commit {
		if err := writeRef(r.path("refs", revision), commit); err != nil {
			return Snapshot{}, err
		}
	}
	return Snapshot{Dir: dir, Revision: commit}, nil
}

func writeRef(path, commit string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Not output.WriteFile, whose clearing of old scratch folders relies on locks.
	return renameio.WriteFile(path, []byte(commit), 0o666)
}

func (r *repository) list(ctx context.Context, revision string) (commit string, files []string, err error) {
	var listing struct {
		SHA      string
		Siblings []struct{ RFilename string }
	}
	address := r.endpoint + "/api/models/" + r.name + "/revision/" + url.PathEscape(revision)
	err = r.request(ctx, http.MethodGet, address, 0, func(response *http.Response) error {
		if json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(&listing) != nil || !commitHash.MatchString(listing.SHA) {
			return fmt.Errorf("%s did not answer as a model hub does: check HF_ENDPOINT and any proxy", r.endpoint)
		}
		return nil
	})
	for _, sibling := range listing.Siblings {
		files = append(files, sibling.RFilename)
	}
	return listing.SHA, files, err
}

func (r *repository) fetchFiles(ctx context.Context, commit string, files []string) error {
	for _, file := range files {
		link := r.path("snapshots", commit, file)
		if present(link) {
			continue
		}
		address := r.endpoint + "/" + r.name + "/resolve/" + commit + "/" + (&url.URL{Path: file}).EscapedPath()
		if err := r.fetchFile(ctx, address, link); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// blob is a file's content as the hub describes it. Its tag is the SHA-256 of a
// large file, or the git hash of a small one.
type blob struct {
	address, label, tag string
	size                int64
}

var blobTag = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (r *repository) fetchFile(ctx context.Context, address, link string) error {
	b := blob{address: address, label: filepath.Base(link)}
	err := r.request(ctx, http.MethodHead, address, 0, func(response *http.Response) error {
		tag := cmp.Or(response.Header.Get("X-Linked-Etag"), response.Header.Get("Etag"))
		b.tag = strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)
		size, err := strconv.ParseInt(cmp.Or(response.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64)
		if b.size = size; err != nil || !blobTag.MatchString(b.tag) {
			return fmt.Errorf("%s gave no size or checksum: check HF_ENDPOINT and any proxy", r.endpoint)
		}
		return nil
	})
	if err != nil {
		return err
	}
	stored := r.path("blobs", b.tag)
	for _, path := range []string{stored, link} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fmt.Errorf("%w: set HF_HOME to a folder you can write to", err)
		}
	}
	// The lock only saves a second download, so one that cannot be had is no failure.
	if unlock, err := lock.Wait(ctx, filepath.Join(r.cache, ".locks", r.folder, b.tag+".lock"), func() {}); err == nil {
		defer unlock()
	}
	if !present(link) && !present(stored) {
		// Another process may finish first, and clear this one's partial file away.
		if err := r.fetchBlob(ctx, b, stored); err != nil && !present(stored) && !present(link) {
			return err
		}
	}
	for _, path := range partials(stored) {
		os.Remove(path)
	}
	target, err := filepath.Rel(filepath.Dir(link), stored)
	if err != nil || os.Symlink(target, link) == nil || present(link) {
		return err
	}
	return os.Rename(stored, link) // a file system without links
}

func present(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fetchBlob continues a partial file, and puts it in place once its checksum is right.
func (r *repository) fetchBlob(ctx context.Context, b blob, stored string) error {
	file, err := openPartial(stored)
	if err != nil {
		return err
	}
	defer leavePartial(file)
	bar := newBar(b, r.progress)
	defer bar.Exit() //nolint:errcheck // it only draws
	for failures := 0; ; {
		have, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		if have >= b.size {
			break
		}
		var got int64
		err = r.request(ctx, http.MethodGet, b.address, have, func(response *http.Response) (err error) {
			if response.StatusCode != http.StatusPartialContent {
				if have, err = file.Seek(0, io.SeekStart); err != nil {
					return err
				}
			}
			_ = bar.Set64(have)
			got, err = io.CopyN(io.MultiWriter(file, bar), response.Body, b.size-have)
			return err
		})
		if err == nil {
			break
		}
		if _, local := errors.AsType[*os.PathError](err); local {
			return fmt.Errorf("%w: it needs %d MB; free some space or move HF_HOME, and the download will resume", err, b.size>>20)
		}
		if failures++; got == 0 || failures > 20 || ctx.Err() != nil {
			return fmt.Errorf("%w (run again to resume)", err)
		}
	}
	got, err := b.checksum(ctx, file.Name())
	if err != nil {
		return err
	} else if got != b.tag {
		err = fmt.Errorf("the download has checksum %s, not %s, and was discarded: run again", got, b.tag)
	}
	if err := errors.Join(err, file.Sync()); err != nil {
		os.Remove(file.Name())
		return err
	}
	return os.Rename(file.Name(), stored)
}

// newBar draws a bar for a large file on a terminal, and one line in a log.
func newBar(b blob, progress io.Writer) *progressbar.ProgressBar {
	if progress == nil || b.size < 1<<20 {
		progress = io.Discard
	}
	if file, ok := progress.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		fmt.Fprintf(progress, "downloading %s (%d MB)\n", b.label, b.size/1e6)
		return progressbar.DefaultBytesSilent(max(b.size, 1))
	}
	return progressbar.NewOptions64(b.size,
		progressbar.OptionSetWriter(progress), progressbar.OptionSetDescription(b.label),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionOnCompletion(func() { fmt.Fprintln(progress) }))
}
