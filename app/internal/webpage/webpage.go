// Package webpage writes a notebook as one page that needs no script, kernel or network.
package webpage

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"beliefscope/kernelext/lab"
)

//go:embed page.html
var layout string

// A notebook's own HTML is kept, and the page's policy keeps it from running or fetching anything.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(html.WithUnsafe()))

// Of returns the page: the prose, the code folded away, and the outputs, with each chart as its picture.
func Of(nb *lab.Notebook) ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"markdown": func(text string) (template.HTML, error) {
			var b strings.Builder
			err := markdown.Convert([]byte(text), &b)
			return template.HTML(b.String()), err
		},
		"trusted": func(text string) template.HTML { return template.HTML(text) },
		"picture": picture,
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = page.Execute(&b, map[string]any{"Title": strings.TrimSuffix(filepath.Base(nb.Path), ".ipynb"), "Cells": nb.Cells})
	return b.Bytes(), err
}

// picture returns an output's image as an address, or "".
func picture(output lab.Output) template.URL {
	if svg := output.Data["image/svg+xml"]; svg != "" {
		return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(svg)))
	}
	for _, mediaType := range []string{"image/png", "image/jpeg"} {
		if encoded := output.Data[mediaType]; encoded != "" {
			return template.URL("data:" + mediaType + ";base64," + encoded)
		}
	}
	return ""
}
