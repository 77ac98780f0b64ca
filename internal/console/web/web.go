// Package web holds the console's pages: ES modules and CSS that a browser runs as they are.
package web

import (
	"embed"
	"io/fs"
)

//go:embed static
var embedded embed.FS

// Files returns index.html, which is the page for every address of the console, and below assets/ what it loads.
func Files() fs.FS {
	files, err := fs.Sub(embedded, "static")
	if err != nil {
		panic(err)
	}
	return files
}
