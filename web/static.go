// Package web holds the pages: templ components, the values that they show, and the embedded static files.
package web

//go:generate go tool templ generate

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"sync"
)

//go:embed static
var static embed.FS

// Static returns the style sheets, scripts and images, under the folder "static".
func Static() fs.FS { return static }

// StaticVersion changes whenever a static file does. It is part of their addresses, so browsers may keep them for good.
var StaticVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(static, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := static.ReadFile(path)
		hash.Write(content)
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

func asset(path string) string { return "/static/" + StaticVersion() + "/" + path }
