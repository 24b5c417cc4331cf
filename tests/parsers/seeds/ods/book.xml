<parts saved="1">
<part name="content.xml"><document-content xmlns:o="xmlns:office" xmlns:c="calcext"><automatic-styles>
<default-style><table-cell-properties decimal-places="2"/></default-style>
<number-style name="N"><number decimal-places="2" min-decimal-places="1" min-integer-digits="1" grouping="true" display-factor="1000"/>
<text>a</text><map condition="value()&gt;5" apply-style-name="P"/></number-style>
<percentage-style name="P"><scientific-number decimal-places="1" min-exponent-digits="2" exponent-interval="3"/><text>%</text></percentage-style>
<number-style name="F"><fraction min-integer-digits="0" min-denominator-digits="2" denominator-value="8"/></number-style>
<date-style name="D" truncate-on-overflow="false"><hours style="long"/><text>:</text><seconds decimal-places="2"/><month textual="true"/><year/></date-style>
<style name="n" data-style-name="N"/><style name="f" data-style-name="F"/><style name="d" data-style-name="D"/>
<style name="t" parent-style-name="n"><table-properties display="false"/></style>
</automatic-styles><body><spreadsheet>
<calculation-settings precision-as-shown="false" case-sensitive="false" use-wildcards="false"><null-date date-value="1904-01-01"/></calculation-settings>
<table name="A"><table-column number-columns-repeated="2" default-cell-style-name="t"/>
<table-row number-rows-repeated="2"><table-cell o:value-type="float" value="1.5" number-columns-repeated="2"/>
<table-cell o:value-type="string"><p>a<s c="2"/>b<tab/></p><p>c</p></table-cell><table-cell style-name="f" formula="of:=SUM([.A1:.B2];r)" o:value-type="float" value="6"/></table-row>
<table-row><table-cell style-name="d" o:value-type="date" date-value="2024-01-31T10:00:00"/><table-cell o:value-type="time" time-value="PT10H05M01.5S"/>
<covered-table-cell/><table-cell c:value-type="error" formula="of:=COUNTIF([$'A'.C1:.C2];&quot;a.*&quot;)/e" number-matrix-rows-spanned="1" number-matrix-columns-spanned="1"><p>#DIV/0!</p></table-cell></table-row>
</table><table name="B" style-name="t"><table-row><table-cell o:value-type="boolean" boolean-value="true"/></table-row></table>
<named-expressions><named-range name="r" cell-range-address="$B.$A$1"/><named-expression name="e" expression="of:=1-[$B.A1]"/></named-expressions>
</spreadsheet></body></document-content></part>
</parts>
