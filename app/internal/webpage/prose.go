package webpage

import (
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"html/template"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gohugoio/hugo-goldmark-extensions/passthrough"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"beliefscope/kernelext/lab"
)

var markdown = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, passthrough.New(passthrough.Config{
		InlineDelimiters: []passthrough.Delimiters{{Open: "$$", Close: "$$"}, {Open: "$", Close: "$"}},
	})),
	goldmark.WithRendererOptions(markup.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(formulas{}, 0))))

// formulas writes TeX as text, for the page's script to typeset.
type formulas struct{}

func (formulas) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(passthrough.KindPassthroughInline, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if entering {
			_, err = fmt.Fprintf(w, `<span class="formula">%s</span>`, html.EscapeString(string(n.(*passthrough.PassthroughInline).Segment.Value(source))))
		}
		return ast.WalkSkipChildren, err
	})
}

var imageSource = regexp.MustCompile(`(?i)(<img\b[^>]*?\ssrc=["']?)([^"'>\s]+)`)

// prose turns a cell's Markdown into HTML that holds its images. Dir is the notebook's folder.
func prose(text string, cell lab.Cell, dir string) (_ template.HTML, err error) {
	var b strings.Builder
	err = markdown.Convert([]byte(text), &b)
	page := imageSource.ReplaceAllStringFunc(b.String(), func(tag string) string {
		parts := imageSource.FindStringSubmatch(tag)
		address, failure := image(html.UnescapeString(parts[2]), cell, dir)
		err = errors.Join(err, failure)
		return parts[1] + html.EscapeString(address)
	})
	return template.HTML(page), err
}

// image gives an address that holds a file or an attachment. Any other is left as it is.
func image(address string, cell lab.Cell, dir string) (string, error) {
	unescaped, err := url.PathUnescape(address)
	if err != nil {
		unescaped = address
	}
	if name, attached := strings.CutPrefix(unescaped, "attachment:"); attached {
		if held := inline(cell.Attachment(name)); held != "" {
			return held, nil
		}
		return "", fmt.Errorf("the image %s is not attached to it: paste it into the cell again", name)
	}
	mediaType := mime.TypeByExtension(filepath.Ext(unescaped))
	if strings.Contains(address, ":") || !strings.HasPrefix(mediaType, "image/") {
		return address, nil
	}
	if !filepath.IsAbs(unescaped) {
		unescaped = filepath.Join(dir, unescaped)
	}
	content, err := os.ReadFile(unescaped)
	if err != nil {
		return "", fmt.Errorf("%w: correct the image's path, which starts at the notebook's folder", err)
	}
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content), nil
}
