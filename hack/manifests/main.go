// Command manifests renders the manifests of Cluster API and its operator into a folder of programs.
package main

import (
	"context"
	"log"
	"os"

	"github.com/omnebula/omnebula/internal/release"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manifests FOLDER")
	}
	if err := release.WriteUpstream(context.Background(), os.Args[1]); err != nil {
		log.Fatal("Error: ", err)
	}
}
