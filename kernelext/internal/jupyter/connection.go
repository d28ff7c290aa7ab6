package jupyter

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

// Connection is a connection file: where a kernel listens, and the key that signs its messages.
type Connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	Stdin     int    `json:"stdin_port"`
	IOPub     int    `json:"iopub_port"`
	Heartbeat int    `json:"hb_port"`
	Scheme    string `json:"signature_scheme"`
	Key       string `json:"key"`
}

const scheme = "hmac-sha256"

// ReadConnection reads the connection file that Jupyter gives a kernel.
func ReadConnection(file string) (Connection, error) {
	c := Connection{Transport: "tcp", Scheme: scheme}
	text, err := os.ReadFile(file)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("%s is not a Jupyter connection file: %w", file, err)
	}
	if c.IP == "" || c.Shell == 0 {
		return c, fmt.Errorf("%s is not a Jupyter connection file: it has no ip or shell_port", file)
	}
	if c.Scheme != scheme {
		return c, fmt.Errorf("%s asks for %s signatures: set Jupyter's Session.signature_scheme to %s", file, c.Scheme, scheme)
	}
	return c, nil
}

// newConnection writes a connection file of the given name in a new private
// folder. Its sockets are files there too, so it needs no free port and other
// users cannot reach it.
func newConnection(name string) (c Connection, file string, err error) {
	parent := os.TempDir()
	if len(parent) > 60 {
		parent = "/tmp" // The path of a socket may have only 104 bytes.
	}
	dir, err := os.MkdirTemp(parent, "beliefscope-")
	if err != nil {
		return c, "", err
	}
	c, file = Connection{
		Transport: "ipc", IP: filepath.Join(dir, "socket"),
		Shell: 1, Control: 2, Stdin: 3, IOPub: 4, Heartbeat: 5, Scheme: scheme, Key: rand.Text(),
	}, filepath.Join(dir, name)
	return c, file, os.WriteFile(file, marshal(c), 0o600)
}

func (c Connection) address(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return c.Transport + "://" + net.JoinHostPort(c.IP, strconv.Itoa(port))
}
