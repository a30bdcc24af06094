package document

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// typicalPayload has the size and make of a GitHub pull request event: wide
// objects, mostly of URLs.
func typicalPayload() string {
	object := func(members int, extra string) string {
		var b strings.Builder
		for i := range members {
			value := fmt.Sprintf(`"https://api.example.com/repos/acme/api/%s"`, strings.Repeat("p", i*7%40))
			if i%4 == 0 {
				value = []string{"null", "false", "186853002"}[i%3]
			}
			fmt.Fprintf(&b, `"%c%s_url":%s,`, 'a'+i%26, strings.Repeat("k", i%15), value)
		}
		return "{" + extra + strings.TrimSuffix(b.String(), ",") + "}"
	}
	user := object(18, `"login":"mona",`)
	repo := object(78, `"full_name":"acme/api","owner":`+user+",")
	side := object(3, `"user":`+user+`,"repo":`+repo+",")
	pull := object(45, `"user":`+user+`,"head":`+side+`,"base":`+side+",")
	return `{"action":"opened","number":7,"pull_request":` + pull + `,"repository":` + repo + `,"sender":` + user + "}"
}

func BenchmarkParse(b *testing.B) {
	payloads := hostilePayloads(25 << 20)
	payloads["typical"] = [2]string{typicalPayload(), "/action"}
	for name, payload := range payloads {
		data := []byte(payload[0])
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				p, _ := Parse(data)
				p.Lookup(payload[1])
				p.Release()
			}
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	small := typicalPayload()
	large := small[:len(small)-1] + `,"commits":[` + strings.Repeat(small+",", 25<<20/len(small)) + "0]}"
	for _, text := range []string{small, large} {
		p := mustParse(b, text)
		for _, pointer := range []string{"/action", "/repository/full_name"} {
			b.Run(fmt.Sprintf("%dKB%s", len(text)/1000, pointer), func(b *testing.B) {
				_, found := p.Lookup(pointer)
				require.True(b, found)
				b.ReportAllocs()
				for b.Loop() {
					p.Lookup(pointer)
				}
			})
		}
	}
}

func BenchmarkWalkArray(b *testing.B) {
	for _, length := range []int{1e3, 1e5, 1e6} {
		b.Run(strconv.Itoa(length), func(b *testing.B) {
			p := mustParse(b, "["+strings.Repeat(`{"id":"0123456789"},`, length)+"0]")
			p.Lookup("/0")
			for i := 0; b.Loop(); i++ {
				p.Lookup("/" + strconv.Itoa(i%length) + "/id")
			}
		})
	}
}
