// Command command is a rule with no SDK. It prints its config's "print", or
// else the document that it read.
package main

import (
	"encoding/json"
	"io"
	"os"
)

func main() {
	input, _ := io.ReadAll(os.Stdin)
	var document struct {
		Config struct {
			Print  *string
			Status int
		}
	}
	if err := json.Unmarshal(input, &document); err != nil {
		panic(err)
	}
	if text := document.Config.Print; text != nil {
		input = []byte(*text)
	}
	os.Stderr.WriteString("a note")
	os.Stdout.Write(input)
	os.Exit(document.Config.Status)
}
