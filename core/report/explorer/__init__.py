"""The data that the browser draws the explorer and Present's picture from. See `report/web/`.

A *slice* holds the models that the price slider can reach at one value of C1 and of ε. The types in
`web/types.js` describe every field.
"""
