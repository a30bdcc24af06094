// Command floor is the least that a Go webhook receiver can do: read the body
// into a pooled buffer and check its signature. Given a file, it is also the
// least that a durable one can do: it waits for a sync of the signature there.
package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log"
	"net/http"
	"os"
	"sync"
)

func main() {
	secret := []byte(os.Getenv("SECRET"))
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	store := func(string) {}
	if len(os.Args) > 1 {
		store = startSyncing(os.Args[1])
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(body)
		body.Reset()
		_, err := body.ReadFrom(r.Body)
		mac := hmac.New(sha256.New, secret)
		mac.Write(body.Bytes())
		if err != nil || !hmac.Equal(hex.AppendEncode([]byte("sha256="), mac.Sum(nil)), []byte(r.Header.Get("X-Hub-Signature-256"))) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store(r.Header.Get("X-Hub-Signature-256"))
		w.WriteHeader(http.StatusAccepted)
	})))
}
