package show

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// Folded shows what [Value] would, behind a line that unfolds it.
func Folded(summary string, value any) {
	var content page
	for _, b := range bundles(value) {
		content.add(embedded(b))
	}
	folded(summary, false, content).show()
}

// folded hides content behind a line that can be clicked.
func folded(summary string, open bool, content page) page {
	tag := "<details>"
	if open {
		tag = `<details open="open">`
	}
	return page{
		tag + `<summary style="cursor:pointer">` + escape(summary) + `</summary><div style="margin:4px 0 10px 16px">` + content.html + "</div></details>",
		summary + "\n" + content.plain,
	}
}

// embedded makes an output part of a page. A chart becomes its picture, and a hidden button that holds
// its specification as gzipped JSON. The kernel's extension of JupyterLab draws that once it is unfolded.
func embedded(b bundle) page {
	text, _ := b[protocol.MIMETextPlain].(string)
	if markup, ok := b[protocol.MIMETextHTML].(string); ok {
		return page{markup, text + "\n"}
	}
	if b[vegaLiteType] == nil {
		return verbatim(text)
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	Check(json.NewEncoder(zipped).Encode(b[vegaLiteType]))
	Check(zipped.Close())
	mediaType := protocol.MIMEImagePNG
	picture, _ := b[mediaType].([]byte)
	if svg, ok := b[protocol.MIMEImageSVG].(string); ok {
		mediaType, picture = protocol.MIMEImageSVG, []byte(svg)
	}
	return page{fmt.Sprintf(`<div><img style="max-width:100%%" alt="A chart" src="data:%s;base64,%s"><button name="beliefscope-chart" style="display:none" value="%s"></button></div>`,
		mediaType, base64.StdEncoding.EncodeToString(picture), base64.StdEncoding.EncodeToString(packed.Bytes())), text + "\n"}
}
