// Package sample makes the built-in sample: the orders of an imaginary wine shop.
package sample

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// FileName is the sample's name as an upload.
const FileName = "wine_orders.csv"

// Rows is the number of orders in the sample.
const Rows = 5000

type place struct{ city, state, postcode string }

type wine struct {
	name, style string
	cents       int
}

// CSV returns the sample, which is the same at every call. It has the traps of a real export: postcodes with a
// leading zero, money, yes and no, and empty cells.
func CSV() []byte {
	places := []place{
		{"New York", "NY", "10011"}, {"Boston", "MA", "02116"}, {"San Francisco", "CA", "94110"}, {"Chicago", "IL", "60614"},
		{"Hoboken", "NJ", "07030"}, {"Seattle", "WA", "98109"}, {"Austin", "TX", "78704"}, {"Portland", "ME", "04101"},
		{"Denver", "CO", "80206"}, {"Providence", "RI", "02906"}, {"Atlanta", "GA", "30308"}, {"Burlington", "VT", "05401"},
	}
	wines := []wine{
		{"Pinot Noir, Willamette Valley", "red", 3450}, {"Pinot Grigio", "white", 1599}, {"Côtes de Provence", "rosé", 2190},
		{"Rioja Reserva", "red", 2775}, {"Crémant d'Alsace", "sparkling", 2400}, {"Grüner Veltliner", "white", 1850},
		{"Malbec", "red", 1425}, {"Chablis", "white", 3890}, {"Champagne Brut", "sparkling", 6200}, {"Barolo", "red", 7950},
	}
	channels := []string{"web", "app", "shop", "phone"}
	random := rand.New(rand.NewPCG(1, 2))
	// Earlier entries of a list are commoner, as best sellers are.
	skewed := func(n int) int { return min(random.IntN(n), random.IntN(n)) }

	var out bytes.Buffer
	records := [][]string{{
		"Order ID", "Ordered At", "Customer ID", "City", "State", "Postcode", "Channel", "Wine", "Style",
		"Bottles", "Unit Price", "Total", "Gift", "Rating", "Delivered At",
	}}
	ordered := time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC)
	for i := range Rows {
		gap := 20 * time.Minute
		if ordered.Hour() < 8 {
			gap *= 6
		}
		ordered = ordered.Add(time.Duration(random.ExpFloat64() * float64(gap)))
		to, bought, channel := places[skewed(len(places))], wines[skewed(len(wines))], channels[skewed(len(channels))]
		bottles := []int{1, 2, 3, 6, 12}[skewed(5)]
		gift, rating, delivered := "no", "", ""
		if random.IntN(8) == 0 {
			gift = "yes"
		}
		if random.IntN(3) > 0 {
			rating = strconv.Itoa(5 - skewed(5))
		}
		if channel != "shop" {
			delivered = ordered.Add(time.Duration(20*60+random.IntN(96*60)) * time.Minute).Format(time.DateTime)
		}
		records = append(records, []string{
			strconv.Itoa(100001 + i), ordered.Format(time.DateTime), fmt.Sprintf("C-%04d", 1+skewed(1400)),
			to.city, to.state, to.postcode, channel, bought.name, bought.style,
			strconv.Itoa(bottles), dollars(bought.cents), dollars(bought.cents * bottles), gift, rating, delivered,
		})
	}
	_ = csv.NewWriter(&out).WriteAll(records) // a bytes.Buffer takes every write
	return out.Bytes()
}

func dollars(cents int) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }
