// Command manager runs one of Omnebula's Cluster API providers.
package main

import "github.com/omnebula/omnebula/cmd/internal/providers"

func main() { providers.Main() }
