// Package jupyter speaks the Jupyter kernel protocol over ZeroMQ: signed
// messages, connection files, and the sockets at both ends.
package jupyter

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// delimiter separates a message's routing frames from its signature.
var delimiter = []byte("<IDS|MSG>")

// Header identifies a message.
type Header struct {
	ID      string `json:"msg_id"`
	Type    string `json:"msg_type"`
	Session string `json:"session"`
	User    string `json:"username"`
	Date    string `json:"date"`
	Version string `json:"version"`
}

// Message is one message. Its headers travel on exactly as they arrived.
type Message struct {
	// Route leads a reply back to the client that asked.
	Route          [][]byte
	Header, Parent Header
	Content        json.RawMessage

	header, parent, metadata []byte
	buffers                  [][]byte
}

// Object is the content of a message under construction.
type Object = map[string]any

// NewRequest returns a message that answers no other.
func NewRequest(session, kind string, content any) Message {
	header := Header{
		ID: rand.Text(), Type: kind, Session: session, User: "beliefscope",
		Date: time.Now().UTC().Format(time.RFC3339), Version: "5.4",
	}
	return Message{Header: header, Content: marshal(content), header: marshal(header), parent: []byte("{}"), metadata: []byte("{}")}
}

// Answer returns a message caused by m and routed to its sender.
func (m Message) Answer(kind string, content any) Message {
	answer := NewRequest(m.Header.Session, kind, content)
	answer.Route, answer.Parent, answer.parent = m.Route, m.Header, m.header
	return answer
}

// With returns m with some fields of its content replaced.
func (m Message) With(fields Object) Message {
	content := map[string]json.RawMessage{}
	m.Decode(&content)
	for name, value := range fields {
		content[name] = marshal(value)
	}
	m.Content = marshal(content)
	return m
}

// Decode fills v from the content. A field that is absent or of another type keeps its value.
func (m Message) Decode(v any) { _ = json.Unmarshal(m.Content, v) }

// IsIdle reports whether m says that the kernel has finished with m's parent.
func (m Message) IsIdle() bool {
	if m.Header.Type != "status" {
		return false
	}
	var status struct {
		State string `json:"execution_state"`
	}
	m.Decode(&status)
	return status.State == "idle"
}

// marshal is given only strings, numbers and JSON that has been validated, so it cannot fail.
func marshal(v any) []byte {
	encoded, _ := json.Marshal(v)
	return encoded
}

func sign(key string, parts [][]byte) []byte {
	if key == "" {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(key))
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Frames returns m as it is sent, signed with key.
func (m Message) Frames(key string) [][]byte {
	parts := [][]byte{m.header, m.parent, m.metadata, m.Content}
	return slices.Concat(m.Route, [][]byte{delimiter, sign(key, parts)}, parts, m.buffers)
}

// parse checks the signature before it reads anything else.
func parse(key string, frames [][]byte) (Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return Message{}, errors.New("frames are missing")
	}
	parts := frames[at+2 : at+6]
	if key != "" && !hmac.Equal(frames[at+1], sign(key, parts)) {
		return Message{}, errors.New("the signature is wrong")
	}
	for _, part := range parts {
		if !bytes.HasPrefix(bytes.TrimSpace(part), []byte("{")) || !json.Valid(part) {
			return Message{}, errors.New("a part is not a JSON object")
		}
	}
	m := Message{Route: frames[:at], header: parts[0], parent: parts[1], metadata: parts[2], Content: parts[3], buffers: frames[at+6:]}
	if err := errors.Join(json.Unmarshal(m.header, &m.Header), json.Unmarshal(m.parent, &m.Parent)); err != nil {
		return Message{}, fmt.Errorf("a header is malformed: %w", err)
	}
	return m, nil
}
