package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed assets/*.css assets/*.js assets/*.svg
var assets embed.FS

// signInAssets are all that is served to a browser that has not signed in.
var signInAssets = []string{"base.css", "controls.css", "icon.svg"}

// edition is in every asset's address and changes with any of them, so a
// browser may keep them for good.
var edition = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(assets, "assets/*") // Embedded files cannot fail.
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		digest.Write(content)
	}
	return hex.EncodeToString(digest.Sum(nil)[:6])
})

func serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	// During an upgrade, a page from one node may ask another for its assets.
	if r.PathValue("edition") == edition() {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "assets/"+name)
}
