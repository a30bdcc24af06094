//go:build wasip1

// Command guest is a rule that uses the ABI as its config tells it to.
package main

import (
	"crypto/rand"
	"encoding/json"
	"hash/crc32"
	"os"
	"runtime"
	"strconv"
	"time"
	"unsafe"
)

//go:wasmimport hookcell_v1 get_json
//go:noescape
func getJSON(pointer string, buffer *byte, size int32) int32

//go:wasmimport hookcell_v1 get_text
//go:noescape
func getText(pointer string, buffer *byte, size int32) int32

//go:wasmimport hookcell_v1 set_text
func setText(pointer, value string)

//go:wasmimport hookcell_v1 set_json
func setJSON(pointer, value string)

//go:wasmimport hookcell_v1 log
func log(level int32, message string)

//go:wasmimport hookcell_v1 fail
func fail(message string)

//go:wasmimport hookcell_v1 call
func call(name, request string) int32

func main() {}

func read(get func(string, *byte, int32) int32, pointer string) []byte {
	buffer := make([]byte, max(get(pointer, nil, 0), 0))
	get(pointer, unsafe.SliceData(buffer), int32(len(buffer)))
	return buffer
}

func logNumber(n int64) { log(0, strconv.FormatInt(n, 10)) }

var (
	calls int
	kept  [][]byte
)

// run follows /config/steps, a list of [name, a, b] in which all are strings.
//
//go:wasmexport hookcell_run
func run() {
	calls++
	for i := 0; ; i++ {
		step := "/config/steps/" + strconv.Itoa(i)
		name, a, b := string(read(getText, step+"/0")), string(read(getText, step+"/1")), string(read(getText, step+"/2"))
		if name == "" {
			return
		}
		n, _ := strconv.Atoi(b)
		do(name, a, b, n)
	}
}

func do(name, a, b string, n int) {
	switch name {
	case "get_json", "get_text":
		// It logs the result, then a buffer of n bytes and the byte after it.
		get := map[string]func(string, *byte, int32) int32{"get_json": getJSON, "get_text": getText}[name]
		buffer := make([]byte, n+1)
		for i := range buffer {
			buffer[i] = '.'
		}
		logNumber(int64(get(a, &buffer[0], int32(n))))
		log(0, string(buffer))
	case "read":
		read(getJSON, a)
	case "copy":
		setJSON(b, string(read(getJSON, a)))
	case "set_text":
		setText(a, b)
	case "set_json":
		setJSON(a, b)
	case "set_invalid":
		setText("/text\xff", "a\xffb")
		setJSON("/json", "\"a\xffb\"")
	case "log":
		log(int32(n), a)
	case "print":
		os.Stdout.WriteString(a)
	case "fail":
		fail(a)
	case "panic":
		panic(a)
	case "exit":
		os.Exit(n)
	case "call":
		logNumber(int64(call(a, b)))
	case "calls":
		logNumber(int64(calls))
	case "now":
		setText("", time.Now().UTC().Format(time.RFC3339Nano))
	case "sleep":
		start := time.Now()
		time.Sleep(time.Duration(n) * time.Hour)
		logNumber(int64(time.Since(start) / time.Hour))
	case "random":
		setText("", rand.Text())
	case "allocate":
		for range n {
			kept = append(kept, make([]byte, 1<<20))
		}
		runtime.GC()
	case "parse":
		var payload any
		if err := json.Unmarshal(read(getJSON, "/event/payload"), &payload); err != nil {
			fail(err.Error())
		}
	case "move":
		setText("", strconv.FormatUint(uint64(move(n)), 10))
	case "look":
		_, openErr := os.ReadDir(".")
		_, inheritedErr := os.NewFile(3, "inherited").Stat()
		stdin, _ := os.Stdin.Read(make([]byte, 1))
		seen, _ := json.Marshal([]any{os.Args, os.Environ(), openErr != nil, inheritedErr != nil, stdin})
		setJSON("", string(seen))
	}
}

// move copies and clears large overlapping ranges, and returns a checksum.
func move(shift int) uint32 {
	data := make([]byte, 300_000)
	for i := range data {
		data[i] = byte(i * i >> 7)
	}
	copy(data[shift:], data)
	clear(data[1000:71_001])
	copy(data, data[shift/2:])
	return crc32.ChecksumIEEE(data)
}
