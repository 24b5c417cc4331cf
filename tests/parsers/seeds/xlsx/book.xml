<parts saved="1">
<part name="_rels/.rels"><Relationships><Relationship Type="t/officeDocument" Target="x/m"/><Relationship Id="b" Type="t/extended-properties" Target="app"/></Relationships></part>
<part name="x/_rels/m.rels"><Relationships><Relationship Id="1" Target="one"/><Relationship Id="2" Target="/x/two"/>
<Relationship Id="3" Type="t/sharedStrings" Target="strings"/><Relationship Id="4" Type="t/styles" Target="styles"/></Relationships></part>
<part name="app"><Properties><Application>LibreOffic</Application></Properties></part>
<part name="x/m"><workbook><workbookPr date1904="0"/><sheets><sheet name="A" id="1"/><sheet name="B's" id="2" state="hidden"/></sheets>
<definedNames><definedName name="Rate">'B''s'!$A$1</definedName><definedName name="n" localSheetId="0">A!A1:B2</definedName></definedNames>
<calcPr fullPrecision="1" fullCalcOnLoad="1"/></workbook></part>
<part name="x/strings"><sst><si><r><t>=a</t></r><r><t>_x0009_b</t></r><rPh><t>no</t></rPh></si></sst></part>
<part name="x/styles"><styleSheet><numFmts><numFmt numFmtId="200" formatCode="[&gt;5][Red]#,##0.0#,;(0.0E+00);# ?/8;@"/>
<numFmt numFmtId="201" formatCode="[$-409]d mmm yy [h]:mm:ss.00 AM/PM"/><numFmt numFmtId="202" formatCode="000.0%\x_)&quot;a&quot;"/></numFmts>
<cellXfs><xf/><xf numFmtId="200"/><xf numFmtId="201"/><xf numFmtId="202"/><xf numFmtId="14"/></cellXfs></styleSheet></part>
<part name="x/one"><worksheet><sheetData>
<row r="1"><c r="A1" s="1"><v>1.5</v></c><c t="s"><v>0</v></c><c s="3"><f t="shared" si="0">A1*Rate</f><v>3</v></c><c t="b"><v>1</v></c></row>
<row><c t="d"><v>2024-01-31T10:00:00</v></c><c t="inlineStr"><is><t>x</t></is></c><c><f t="shared" si="0"/></c><c s="2"><v>45000.25</v></c></row>
<row r="4"><c t="e"><v>#N/A</v></c><c r="B4" t="str"><f t="array" ref="B4:B4">SUM(n*2)</f><v>a</v></c><c s="4"><v>60</v></c></row>
</sheetData></worksheet></part>
<part name="x/two"><worksheet><sheetData><row><c s="3"><v>2</v></c></row></sheetData></worksheet></part>
</parts>
