package ui

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"
)

//go:embed static
var staticFiles embed.FS

// assetSums holds a checksum of each file. It goes into the file's address, so a browser may keep that for good.
var assetSums = sync.OnceValue(func() map[string]string {
	sums := map[string]string{}
	entries, _ := staticFiles.ReadDir("static") // Reading what is embedded cannot fail.
	for _, entry := range entries {
		content, _ := staticFiles.ReadFile("static/" + entry.Name())
		sums[entry.Name()] = fmt.Sprintf("%.6x", sha256.Sum256(content))
	}
	return sums
})

func assetLink(name string) string { return "/ui/static/" + name + "?v=" + assetSums()[name] }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	sum, exists := assetSums()[name]
	if !exists {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == sum {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, staticFiles, "static/"+name)
}
