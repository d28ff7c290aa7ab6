package jupyter

import (
	"bytes"
	"testing"
)

// The signature is the one that jupyter_client's Session.sign gives with the key "secret".
func reference() [][]byte {
	return [][]byte{
		[]byte("route"), []byte("<IDS|MSG>"),
		[]byte("d711adb49f25f967e99e6607dc2595d36831a7b9c7de6e2399163117066b166b"),
		[]byte(`{"msg_id": "1", "msg_type": "comm_msg", "subshell_id": null}`), []byte("{}"), []byte("{}"), []byte(`{"a": 1}`),
		[]byte("buffer"),
	}
}

func TestMessageTravelsUnchanged(t *testing.T) {
	m, err := parse("secret", reference())
	if err != nil || m.Header.Type != "comm_msg" {
		t.Fatalf("got %+v, %v", m.Header, err)
	}
	if got, want := bytes.Join(m.Frames("secret"), []byte("|")), bytes.Join(reference(), []byte("|")); !bytes.Equal(got, want) {
		t.Errorf("sent %s, want %s", got, want)
	}
}

func TestAlteredMessageIsRefused(t *testing.T) {
	for i := 1; i <= 6; i++ {
		frames := reference()
		frames[i] = append(frames[i], ' ')
		if _, err := parse("secret", frames); err == nil {
			t.Errorf("accepted a change to frame %d", i)
		}
		if _, err := parse("secret", reference()[:i]); err == nil {
			t.Errorf("accepted only %d frames", i)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(bytes.Join(reference(), []byte{0}))
	f.Fuzz(func(t *testing.T, joined []byte) {
		m, err := parse("", bytes.Split(joined, []byte{0}))
		if err != nil {
			return
		}
		if _, err := parse("key", m.With(Object{"code": ""}).Answer("reply", m.Content).Frames("key")); err != nil {
			t.Fatalf("an answer to a good message does not parse: %v", err)
		}
	})
}
