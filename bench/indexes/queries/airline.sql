SELECT Carrier, COUNT(*), MAX(ArrDelay) FROM airline GROUP BY Carrier LIMIT 50;
SELECT Dest, COUNT(*) FROM airline WHERE Origin = 'ORD' GROUP BY Dest LIMIT 200;
SELECT Carrier, FlightNum, ArrDelay FROM airline WHERE ArrDelay > 120 ORDER BY ArrDelay DESC, FlightNum LIMIT 50;
SELECT COUNT(*) FROM airline WHERE RandomAirports = 'SEA' AND Cancelled = 0;
